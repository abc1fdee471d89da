//! The leads as bars on a logarithmic scale.

const SERIES: [(&str, &str); 2] =
    [("#e8833a", "bare, over Box2D or Box3D"), ("#3a7de8", "in Bevy, over the faster of Rapier and Avian")];

pub fn draw(leads: &[(String, [f64; 2])]) -> String {
    let (x, bottom) = (|lead: f64| 490.0 + 65.0 * lead.clamp(0.03, 8.0).log2(), 50 + 26 * leads.len());
    let mut parts = vec![format!(r#"<rect width="700" height="{}" fill="white"/>"#, bottom + 30)];
    for lead in [0.03, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0] {
        parts.push(format!(
            r##"<path d="M{0:.1} 44V{bottom}" stroke="#ccc"/><text x="{0:.1}" y="{1}" text-anchor="middle">{lead}×</text>"##,
            x(lead),
            bottom + 16
        ));
    }
    for (side, (color, name)) in SERIES.into_iter().enumerate() {
        parts.push(format!(r#"<text x="250" y="{}" fill="{color}">Torsa's lead {name}</text>"#, 18 + 16 * side));
        for (row, (_, lead)) in leads.iter().enumerate() {
            parts.push(format!(
                r#"<path d="M490 {}H{:.1}" stroke="{color}" stroke-width="9"/>"#,
                57 + 26 * row + 10 * side,
                x(lead[side])
            ));
        }
    }
    parts.extend(
        leads.iter().enumerate().map(|(row, (name, _))| format!(r#"<text x="10" y="{}">{name}</text>"#, 66 + 26 * row)),
    );
    let head = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{}" font-family="sans-serif" font-size="13">"#,
        bottom + 30
    );
    format!("{head}\n{}\n</svg>\n", parts.join("\n"))
}
