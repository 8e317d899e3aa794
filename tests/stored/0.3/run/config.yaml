# A configuration for spanwise. Give it to a command with --config.
version: 1
task: task.json
model: ../../version-1/model
eval:
  gold: config.gold.jsonl
  limit: 4
