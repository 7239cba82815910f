"""The training stages: model construction, the linear classifier, the optimization loop and calibration."""
