//! `qcvm check`

mod report;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use qcvm_harness::Error;
use qcvm_harness::check::{Plan, Rule, Severity, Survey};
use qcvm_world::World;

use crate::display::counted;
use crate::failure::{Outcome, complain};
use crate::map_list::{self, MapList};
use crate::options::{self, GameOptions};
use crate::outputs;
use crate::progress::Progress;

/// Games put off placing their items and monsters for up to a second.
const SETTLING_SECONDS: f64 = 2.0;

/// A world is held for each.
const MOST_MAPS: usize = 2000;

/// Spawns maps in every mode, and reports their faults and the game's
#[derive(Args)]
#[command(
    mut_arg(
        "map",
        map_list::repeatable(
            "The maps to check: names such as e1m1, or paths of .bsp files [default: start]"
        )
    ),
    after_help = "Examples:\n  qcvm check mymod --all-maps\n  qcvm check id1 --map e1m1 e1m2 --deny dangling-target"
)]
pub struct Arguments {
    /// A progs.dat, or a game folder that has one [default: the sample game]
    game: Option<PathBuf>,
    /// Checks every map in the search path that has a player start
    #[arg(long, conflicts_with_all = ["map", "entity_file", "save_file"])]
    all_maps: bool,
    /// How many ticks each level settles for [default: 2 seconds, or up to the last input]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Leaves out a rule's findings; repeat it for more
    #[arg(long, value_name = "RULE")]
    allow: Vec<Rule>,
    /// Makes a rule's findings errors; repeat it for more
    #[arg(long, value_name = "RULE")]
    deny: Vec<Rule>,
    /// Writes a web page of the levels, with the findings as pins
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Prints the findings as one JSON object
    #[arg(long)]
    json: bool,
    /// Prints the findings alone, with no notes, progress or summary
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    maps: MapList,
    #[command(flatten)]
    options: GameOptions,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let plan = arguments.plan()?;
    let page = outputs::create(arguments.report.as_deref())?;
    let mut progress = Progress::new(plan.levels.len() as u64, "maps", !arguments.quiet);
    let mut survey = plan.run(|done| progress.show(done as u64));
    drop(progress);
    if survey.level_count() == 0 {
        let none = "no map in the search path has a player start; name one with --map, or the \
                    folder that holds id1 with --basedir";
        let last = survey.failures.pop();
        survey
            .failures
            .iter()
            .for_each(|error| complain("error", error));
        return Err(last.unwrap_or(Error::Usage(none.into())).into());
    }
    let printed = arguments.print(&survey);
    if let Some(mut file) = page {
        file.append(report::page(&plan, &survey).as_bytes())?;
        file.finish()?;
    }
    survey
        .failures
        .iter()
        .for_each(|error| complain("error", error));
    // A reader that has gone away must not turn errors into success.
    match (survey.failures.len(), survey.count(Severity::Error)) {
        (0, 0) => Ok(printed?),
        (0, errors) => {
            Err(Error::Unmet(format!("the check found {}", counted(errors, "error"))).into())
        }
        (failures, _) => {
            Err(Error::Usage(format!("{} could not be checked", counted(failures, "map"))).into())
        }
    }
}

impl Arguments {
    fn checks_all(&self) -> bool {
        self.all_maps && !self.maps.is_typed
    }

    fn plan(&self) -> Outcome<Plan> {
        let options = &self.options;
        let mut plan = Plan::default();
        plan.levels = self.levels()?;
        plan.script = options.script()?.unwrap_or_default();
        let settling = (SETTLING_SECONDS * options.settings().rate).ceil() as u64;
        let last = settling.max(plan.script.last_tick().unwrap_or(0));
        plan.ticks = options.run_length(self.ticks, Some(last))?;
        plan.keeps_mode = options.save_file.is_some() || options.sets_mode();
        plan.skips_models = self.checks_all();
        plan.allowed.clone_from(&self.allow);
        plan.denied.clone_from(&self.deny);
        Ok(plan)
    }

    fn levels(&self) -> Outcome<Vec<(String, World)>> {
        let mut sources = self.options.sources(self.game.clone());
        if self.maps.names.len() > 1
            && (sources.entity_file.is_some() || sources.save_file.is_some())
        {
            return Err(
                Error::Usage("--ent and --load are for one map; give only one".into()).into(),
            );
        }
        let setup = options::load(&sources)?;
        let world = self.options.world(&setup)?;
        let names = match self.checks_all() {
            true => setup.game.files().map_names(),
            false => self.maps.names.clone(),
        };
        if names.len() > MOST_MAPS {
            let problem = format!(
                "{} maps pass the limit of {MOST_MAPS} in one check; name fewer with --map",
                names.len()
            );
            return Err(Error::Usage(problem).into());
        } else if self.checks_all() {
            return Ok(names
                .into_iter()
                .map(|name| (name, world.clone()))
                .collect());
        }
        let known = setup.game.files().map_names();
        let shares_game = names.first().is_none_or(|first| known.contains(first));
        let mut levels = vec![(setup.map, world.clone())];
        for name in names.iter().skip(1) {
            if shares_game && known.contains(name) {
                levels.push((name.clone(), world.clone()));
                continue;
            }
            // A map that is given by its path joins the search path, so it needs a game of its own.
            sources.map = Some(name.clone());
            let setup = sources.load()?;
            levels.push((setup.map.clone(), self.options.world(&setup)?));
        }
        Ok(levels)
    }

    fn print(&self, survey: &Survey) -> io::Result<()> {
        let mut output = io::stdout().lock();
        if self.json {
            return writeln!(output, "{}", survey.to_json());
        }
        for finding in &survey.findings {
            writeln!(output, "{finding}\n")?;
        }
        if self.quiet {
            return Ok(());
        }
        survey.notes.iter().for_each(|note| complain("note", note));
        writeln!(
            output,
            "checked {}: {}, {}",
            counted(survey.level_count(), "map"),
            counted(survey.count(Severity::Error), "error"),
            counted(survey.count(Severity::Warning), "warning")
        )
    }
}
