"""The kinds of network that a study can name. Importing this imports no torch."""

from pcprobe.network.architectures.papers import Papers

Architecture = Papers
