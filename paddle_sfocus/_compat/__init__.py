"""Private Paddle APIs, and workarounds for Paddle's behavior and version differences."""
