"""What every study that trains networks has."""
