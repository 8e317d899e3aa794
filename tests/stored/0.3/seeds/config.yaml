# A configuration for spanwise. Give it to a command with --config.
version: 1
task: task.json
model: python:rules:rules
eval:
  gold: gold.jsonl
  seeds: 2
