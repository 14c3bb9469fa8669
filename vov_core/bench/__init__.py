"""`vov bench`: VOV beside its peers, on the same pictures and the same model."""
