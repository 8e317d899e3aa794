# A configuration for spanwise. Give it to a command with --config.
version: 1
task: task.json
model: python:rules:rules
seed: 1
eval:
  gold: gold.jsonl
