//! Results that cross to Python as the rows of a table with named columns.

/// A struct of numbers that knows the names of its fields.
pub trait Record: Copy {
    const FIELDS: &[&str];
    /// Every field NaN, for a parameter that has no result.
    const UNKNOWN: Self;

    /// In the order of [`FIELDS`](Self::FIELDS).
    fn values(self) -> impl Iterator<Item = f64>;
}

/// Declares a [`Record`]. Every field is a public `f64`; flags are 0 or 1.
macro_rules! record {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: f64,)*
        }

        impl $crate::Record for $name {
            const FIELDS: &[&str] = &[$(stringify!($field)),*];
            const UNKNOWN: Self = Self { $($field: f64::NAN,)* };

            fn values(self) -> impl Iterator<Item = f64> {
                [$(self.$field),*].into_iter()
            }
        }
    };
}

pub(crate) use record;
