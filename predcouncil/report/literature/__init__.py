"""What a map hands its user: findings, tables and the page."""
