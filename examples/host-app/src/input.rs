//! What the player, or the autopilot, asks for.

use protos::{HostType, Vec2};

/// One frame's worth.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// Where to go. It is no longer than 1.
    pub direction: Vec2,
    /// What has gone down since the last frame.
    pub presses: Vec<Button>,
}

/// A key, by its meaning.
#[derive(HostType, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Button {
    /// Space.
    Nova,
    /// R.
    Restart,
    /// F5.
    Save,
    /// F9.
    Load,
}
