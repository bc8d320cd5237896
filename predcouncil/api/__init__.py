"""The public functions. Each checks its arguments, opens its folder, runs a plan and publishes."""
