"""The catalogue of models, their store on disk, downloads and converters."""
