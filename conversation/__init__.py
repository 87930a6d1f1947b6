"""What a model is told: the sheet, the transcript and the notes for a turn."""
