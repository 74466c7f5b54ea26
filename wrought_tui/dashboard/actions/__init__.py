"""What keys do beyond moving about."""
