//! The fragment of the page's address.

use api::trace::Interval;
use view::{link::Link, panel::Panel};

fn to(url: &str) -> Link {
    Link { url: Some(url.into()), ..Link::default() }
}

#[test]
fn a_link_reads_back_whatever_its_texts_hold() {
    let text = || Some("https://a.example/t?x=1&url=2#é %41+".to_owned());
    let link = Link { url: text(), file: text(), size: Some(12), title: text(), state: text(), ..Link::default() };
    assert_eq!(Link::parse(&link.fragment()), link);
    assert_eq!(to("ci/t.json").fragment(), "#url=ci/t.json");
}

#[test]
fn perfettos_links_keep_every_nanosecond() {
    for route in ["#!/?", "#!?", "#!/viewer?"] {
        let link =
            Link::parse(&format!("{route}url=a%2Fb&visStart=1700000000000000001&visEnd=1700000000000000003&s=x"));
        let window = Some(Interval { start: 1_700_000_000_000_000_001, end: 1_700_000_000_000_000_003 });
        assert_eq!(link, Link { window, ..to("a/b") });
    }
}

#[test]
fn speedscopes_links_choose_a_title_and_a_panel() {
    let link = Link::parse("#profileURL=old&profileURL=p.json%3Fv%3D1&title=A+b%20c&view=left-heavy");
    assert_eq!(link, Link { title: Some("A+b c".into()), panel: Some(Panel::Flame), ..to("p.json?v=1") });
    assert_eq!(Link::parse("#profileURL=p&view=sandwich").panel, Some(Panel::Table));
    assert_eq!(Link::parse("#profileURL=p&view=time-ordered"), to("p"));
}

#[test]
fn other_fragments_ask_for_nothing() {
    for fragment in ["", "#", "#a-heading", "#!/viewer", "#url=", "#curl=x", "#visStart=1"] {
        assert_eq!(Link::parse(fragment), Link::default());
    }
}
