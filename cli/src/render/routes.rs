//! What `qcvm solve` says of a map.

use std::io::{self, Write};

use qcvm_harness::route::{Answer, End, Remark, Survey};

const LONGEST_LIST: usize = 8;

pub fn write(output: &mut impl Write, answer: &Answer, rate: f64) -> io::Result<()> {
    let clock = |tick: u64| {
        let seconds = (tick as f64 / rate) as u64;
        format!("{}:{:02}", seconds / 60, seconds % 60)
    };
    let (map, time) = (&answer.map, clock(answer.ticks));
    match &answer.end {
        End::NextLevel { map: next } => {
            writeln!(
                output,
                "{map}: finished in {time}, in god mode, and leads to {next}"
            )
        }
        End::Finale => writeln!(
            output,
            "{map}: finished in {time}, in god mode, with a finale"
        ),
        End::BrokenExit { error } => writeln!(
            output,
            "{map}: the exit is reached in {time}, in god mode, but then: {error}"
        ),
        End::NotFound => writeln!(
            output,
            "{map}: route not found in {} ticks, in god mode. The play that got furthest:",
            answer.searched
        ),
    }?;
    for Remark { text, tick, .. } in &answer.story {
        writeln!(output, "  {:>5}  {text}", clock(tick.unwrap_or_default()))?;
    }
    if let (End::NotFound, Some(place)) = (&answer.end, answer.path.last()) {
        let [x, y, z] = place.map(|part| part.round() as i32);
        writeln!(output, "  {time:>5}  stops at {x} {y} {z}")?;
    }
    list(output, "never reached", &answer.unreached, LONGEST_LIST)?;
    if let Some(obstacle) = &answer.obstacle {
        writeln!(output, "  likely obstacle: {}", obstacle.text)?;
    }
    if let Some(error) = &answer.error {
        writeln!(
            output,
            "  warning: on one play, {}",
            error.replace('\n', "\n    ")
        )?;
    }
    for (kind, survey, most) in [
        ("secrets", &answer.secrets, usize::MAX),
        ("monsters", &answer.monsters, 0),
    ] {
        if let Some(Survey { reached, unreached }) = survey {
            let (count, total) = (reached.len(), reached.len() + unreached.len());
            writeln!(output, "  reached {count} of {total} {kind}")?;
            reached
                .iter()
                .take(most)
                .try_for_each(|it| writeln!(output, "    {}", it.text))?;
            list(
                output,
                &format!("{kind} not reached"),
                unreached,
                usize::MAX,
            )?;
        }
    }
    Ok(())
}

fn list(output: &mut impl Write, title: &str, remarks: &[Remark], most: usize) -> io::Result<()> {
    if !remarks.is_empty() {
        writeln!(output, "  {title}:")?;
    }
    for remark in remarks.iter().take(most) {
        writeln!(output, "    {}", remark.text)?;
    }
    match remarks.len().saturating_sub(most) {
        0 => Ok(()),
        more => writeln!(output, "    and {more} more, which --json lists"),
    }
}
