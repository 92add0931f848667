//! A function, named by its text so that it means the same in any file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// None for any function of that name.
    pub location: Option<FunctionLocation>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionLocation {
    pub file: String,
    pub library: String,
    pub declared_at: (u32, u32),
}

impl Function {
    pub fn is(&self, [name, file, library]: [&str; 3], declared_at: (u32, u32)) -> bool {
        self.name == name
            && self.location.as_ref().is_none_or(|location| {
                (&*location.file, &*location.library, location.declared_at) == (file, library, declared_at)
            })
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.name == other.name && self.location.as_ref().zip(other.location.as_ref()).is_none_or(|(a, b)| a == b)
    }
}

impl FunctionLocation {
    /// The file and the line, or failing those the library.
    pub fn describe(&self) -> String {
        match self.declared_at {
            _ if self.file.is_empty() => self.library.clone(),
            (0, _) => self.file.clone(),
            (line, _) => format!("{}:{line}", self.file),
        }
    }
}
