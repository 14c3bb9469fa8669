"""Priors loaded through diffusers."""
