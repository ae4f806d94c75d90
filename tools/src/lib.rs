//! Tools that read Protos source without running it. They share the engine's parser.
