"""Forecasts of series, as a backtest saves them."""
