"""Every rule that reads English: names, sentences, promises, effects and excuses."""
