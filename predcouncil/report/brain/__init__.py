"""The outputs of a brain sweep: its maps and its report page."""
