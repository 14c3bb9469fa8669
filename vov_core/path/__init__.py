"""The path: the sampling noises that steer a model to one picture."""
