"""The gRPC servicers. Each checks, converts, calls and converts back."""
