"""dlt's REST source into Parquet files. Arguments: ENDPOINT PARENT FOLDER."""

import sys
from pathlib import Path
from typing import Any

import dlt
from dlt.sources.rest_api import rest_api_source


def tidy(task: dict[str, Any]) -> dict[str, Any]:
    """Drop the secrets, and make labels a list, which dlt turns into a table as it does goals and attributions."""
    for secret in ("inputs", "scope", "systemInstruction", "expectedOutput"):
        task.get("spec", {}).pop(secret, None)
    task["labels"] = [{"key": key, "value": value} for key, value in task.get("labels", {}).items()]
    return task


endpoint, parent, folder = sys.argv[1:]
source = rest_api_source(
    {
        "client": {
            "base_url": f"{endpoint}/v1beta1/",
            "paginator": {"type": "cursor", "cursor_path": "nextPageToken", "cursor_param": "pageToken"},
        },
        "resources": [
            {
                "name": "tasks",
                "endpoint": {"path": f"{parent}/tasks", "params": {"pageSize": 100}, "data_selector": "tasks"},
                "processing_steps": [{"map": tidy}],
            }
        ],
    }
)
place = Path(folder)
destination = dlt.destinations.filesystem(str(place.parent))
pipeline = dlt.pipeline("peer", destination=destination, dataset_name=place.name)
pipeline.run(source, loader_file_format="parquet", write_disposition="replace")
