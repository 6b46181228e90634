"""Prefect flows. They order the steps of the pipeline, and hold no logic of their own."""
