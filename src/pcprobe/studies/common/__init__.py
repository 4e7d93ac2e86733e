"""What every kind of study has."""
