//! How the viewer fits into its page: light or dark, the page's colours, how much chrome, and full screen.

use api::legend::Coloring;
use leptos::prelude::*;
use view::palette::Palette;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Chrome {
    #[default]
    Full,
    /// No toolbar.
    Compact,
    /// The timeline or one panel, and nothing else.
    None,
}

#[derive(Clone, Copy)]
pub struct Appearance {
    /// The viewer is the whole page, and has the wheel, the address and the title.
    pub is_standalone: RwSignal<bool>,
    pub chrome: RwSignal<Chrome>,
    /// What is wrong with `theme`, `chrome` or `height`. Opening a trace does not clear it, as it does other errors.
    pub error: RwSignal<Option<String>>,
    pub is_full_screen: RwSignal<bool>,
    /// By the attribute or the user's switch.
    pub chosen_dark: RwSignal<Option<bool>>,
    pub page_is_dark: RwSignal<bool>,
    /// The values of the page's custom properties.
    pub page_colors: RwSignal<String>,
    is_dark: Memo<bool>,
    pub palette: Memo<Palette>,
    /// It grows whenever the style sheets give other colours.
    pub restyled: Memo<u32>,
}

impl Appearance {
    pub fn new(coloring: RwSignal<Coloring>) -> Self {
        let (chosen_dark, page_is_dark, page_colors) =
            (RwSignal::new(None), RwSignal::new(false), RwSignal::new(String::new()));
        let is_dark = Memo::new(move |_| chosen_dark.get().unwrap_or_else(|| page_is_dark.get()));
        let style = Memo::new(move |_| (is_dark.get(), page_colors.get()));
        Self {
            is_standalone: RwSignal::default(),
            chrome: RwSignal::default(),
            error: RwSignal::default(),
            is_full_screen: RwSignal::default(),
            chosen_dark,
            page_is_dark,
            page_colors,
            is_dark,
            palette: Memo::new(move |_| Palette::new(is_dark.get()).with_custom(&coloring.read().rules)),
            restyled: Memo::new(move |before| style.with(|_| before.map_or(0, |count| count + 1))),
        }
    }

    pub fn is_dark(self) -> bool {
        self.is_dark.get()
    }

    pub fn chrome(self) -> Chrome {
        if self.is_full_screen.get() { Chrome::Full } else { self.chrome.get() }
    }

    /// Whether there is a page around it that the reader scrolls.
    pub fn is_embedded(self) -> bool {
        !self.is_standalone.get() && !self.is_full_screen.get()
    }
}
