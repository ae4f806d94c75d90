//! Messages and events on their way to scripts' hooks.

use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, PartialReflect, TypePath};

#[derive(Resource, Default)]
pub struct Inbox(pub Vec<Letter>);

pub struct Letter {
    /// The type's name, which with `on` before it is the hook's.
    pub subject: &'static str,
    /// With none, it is for every script.
    pub target: Option<Entity>,
    pub content: Box<dyn PartialReflect>,
}

impl Inbox {
    fn post<T: FromReflect + TypePath>(&mut self, value: &T, target: Option<Entity>) {
        let subject = T::type_ident().unwrap_or(T::short_type_path());
        self.0.extend(T::from_reflect(value).map(|copy| Letter { subject, target, content: Box::new(copy) }));
    }
}

pub fn post_messages<M: Message + FromReflect + TypePath>(mut messages: MessageReader<M>, mut inbox: ResMut<Inbox>) {
    messages.read().for_each(|message| inbox.post(message, None));
}

pub fn post_event<E: Event + FromReflect + TypePath>(event: On<E>, mut inbox: ResMut<Inbox>) {
    inbox.post(event.event(), None);
}

pub fn post_entity_event<E: EntityEvent + FromReflect + TypePath>(event: On<E>, mut inbox: ResMut<Inbox>) {
    inbox.post(event.event(), Some(event.event().event_target()));
}
