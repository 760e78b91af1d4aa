//! The manual is short, and each page can be found and starts with an example.

use super::pages::Page;

const MAX_WORDS: usize = 15_000;

#[test]
fn the_manual_is_under_its_limit_of_words() {
    let count = |page: &Page| (page.text.split_whitespace().count(), page.name().to_owned());
    let counts = Vec::from_iter(Page::all().iter().map(count));
    let total: usize = counts.iter().map(|(words, _)| words).sum();
    assert!(total < MAX_WORDS, "{total} words: {counts:?}");
}

#[test]
fn each_page_is_in_the_index_and_starts_with_an_example() {
    let index = Page::read("docs/README.md").text;
    for page in Page::all_in("docs", "md") {
        let name = page.name();
        assert!(
            name == "README.md" || index.contains(&format!("]({name})")),
            "docs/README.md lacks {name}"
        );
        let first = page.text.split("\n\n").nth(1).unwrap();
        assert!(
            first.starts_with("    ") || first.starts_with("```"),
            "{name} starts with: {first}"
        );
    }
}

#[test]
fn no_page_needs_the_material_of_contributors() {
    for page in Page::all() {
        assert!(!page.text.contains("../shared"), "{}", page.name());
    }
}
