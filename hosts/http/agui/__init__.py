"""The AG-UI endpoint, through which CopilotKit and similar front ends drive a workflow."""
