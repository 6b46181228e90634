"""A loop over Google's client into pandas. Arguments: ENDPOINT PARENT FOLDER [FIELD_MASK]."""

import sys
from pathlib import Path

import pandas as pd
from google.auth.credentials import AnonymousCredentials
from googleapiclient.discovery import build

endpoint, parent, folder, *mask = sys.argv[1:]
service = build("aiplatform", "v1beta1", credentials=AnonymousCredentials(), client_options={"api_endpoint": endpoint})
resource = service.projects().locations().tasks()

tasks, goals, labels, attributions = [], [], [], []
request = resource.list(parent=parent, pageSize=100, fields=mask[0] if mask else None)
while request is not None:
    page = request.execute(num_retries=3)
    for task in page.get("tasks", []):
        owner = {"task": task["name"]}
        for secret in ("inputs", "scope", "systemInstruction", "expectedOutput"):
            task.get("spec", {}).pop(secret, None)
        goals += [owner | goal for goal in task.pop("goals", [])]
        labels += [owner | {"key": key, "value": value} for key, value in task.pop("labels", {}).items()]
        for line in task.get("budgetConsumptionDetail", {}).pop("attributions", []):
            attributions.append(owner | {"consumer": line.get("subTask", {}).get("task")} | line.get("spent", {}))
        tasks.append(task)
    request = resource.list_next(request, page)

Path(folder, "tasks").mkdir(parents=True)
pd.json_normalize(tasks).to_parquet(Path(folder, "tasks", "tasks.parquet"))
pd.DataFrame(goals).drop(columns="verifiers", errors="ignore").to_parquet(Path(folder, "goals.parquet"))
pd.DataFrame(labels).to_parquet(Path(folder, "labels.parquet"))
pd.DataFrame(attributions).to_parquet(Path(folder, "attributions.parquet"))
