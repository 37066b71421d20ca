"""The science: records, flares, features, scores and models. No database, no network."""
