"""Pure functions on SQL text, parse trees and schemas."""
