"""The pages' parts, and the server behind them."""
