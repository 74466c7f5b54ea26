"""The pure core: models, presets, transition rules and the words sent to the agent."""
