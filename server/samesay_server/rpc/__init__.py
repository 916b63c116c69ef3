"""The gRPC face of the engine. Protobuf types stop here."""
