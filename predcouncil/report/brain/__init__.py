"""What a brain sweep hands its user: maps, and the page."""
