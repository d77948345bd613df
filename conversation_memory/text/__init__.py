"""Reading text: words, sentences, terms, and which sentences belong together. Word lists are data."""
