"""The scorer: one council member judging one paper against the glossary."""
