//! Structs that hold both game facts and solver state, which a snapshot keeps in separate sections.

use crate::State;

/// A struct that [`split_state`] has defined.
pub(crate) trait SplitState: Sized {
    /// The fields that survive an upgrade.
    type Facts: State;
    /// The fields that an upgrade resets.
    type Solver: State;

    /// Builds a value whose solver state is that of a new one.
    fn from_facts(facts: Self::Facts) -> Self;
    fn facts(&self) -> Self::Facts;
    fn solver(&self) -> Self::Solver;
    fn set_solver(&mut self, solver: Self::Solver);
}

/// Defines a flat struct from two lists of fields, and a struct for each list. A solver field has its initial value.
///
/// The fields are `pub(super)`, since the derives of bincode do not accept a visibility from a macro.
macro_rules! split_state {
    (
        $(#[$attribute:meta])*
        pub $(($scope:tt))? struct $name:ident {
            facts: $facts:ident {
                $($(#[$fact_doc:meta])* $fact:ident: $fact_type:ty,)*
            }
            solver: $solver:ident {
                $($(#[$field_doc:meta])* $field:ident: $field_type:ty = $initial:expr,)*
            }
        }
    ) => {
        $(#[$attribute])*
        pub $(($scope))? struct $name {
            $($(#[$fact_doc])* pub(super) $fact: $fact_type,)*
            $($(#[$field_doc])* pub(super) $field: $field_type,)*
        }

        #[derive(bincode::Encode, bincode::Decode, serde::Serialize)]
        pub(crate) struct $facts {
            $($fact: $fact_type,)*
        }

        #[derive(bincode::Encode, bincode::Decode, serde::Serialize)]
        pub(crate) struct $solver {
            $($field: $field_type,)*
        }

        impl $crate::state::SplitState for $name {
            type Facts = $facts;
            type Solver = $solver;

            fn from_facts(facts: $facts) -> Self {
                Self { $($fact: facts.$fact,)* $($field: $initial,)* }
            }

            fn facts(&self) -> $facts {
                $facts { $($fact: Clone::clone(&self.$fact),)* }
            }

            fn solver(&self) -> $solver {
                $solver { $($field: Clone::clone(&self.$field),)* }
            }

            fn set_solver(&mut self, solver: $solver) {
                $(self.$field = solver.$field;)*
            }
        }
    };
}

pub(crate) use split_state;
