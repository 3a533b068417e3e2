"""The steps of an estimate, in order: controls, series, levels, features, forecast, season, fit."""
