"""Engines that look for a proof or a counterexample, and the small modules that accept a proof."""
