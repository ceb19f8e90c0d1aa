//! A shard's tasks: the board on its page, and the list of all that have one status.

use askama::Template;

use super::render::Problems;
use crate::ops::task_board::{self, TaskBoard};
use crate::task::{Milestone, Progress, Status, Tally, TaskCard};
use crate::text::time::{Timestamp, rough};
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::plot::{Axis, Percent};
use crate::viewer::request::PageRequest;

const ROWS: usize = 100;

/// The order in which a bar has them.
const IN_BAR: [Status; 5] = [
    Status::Done,
    Status::Failed,
    Status::Claimed,
    Status::Open,
    Status::Blocked,
];

#[derive(Template)]
#[template(path = "tasks.html")]
struct TasksPage<'a> {
    request: &'a PageRequest<'a>,
    name: &'a str,
    problems: Problems,
    status: Status,
    tally: Tally,
    cards: Vec<TaskCard>,
    pager: Pager,
}

/// One status's stretch of the bar that stands for all tasks.
pub struct Share {
    pub status: Status,
    pub x: Percent,
    pub width: Percent,
}

/// The tasks over time, as areas in a square of 100 by 100.
pub struct ProgressPlot {
    pub axis: Axis,
    /// Each is drawn over the one before it.
    pub areas: Vec<Area>,
}

pub struct Area {
    /// The status whose colour shows where no later area covers it.
    pub status: Status,
    pub points: String,
}

pub fn shares(tally: &Tally) -> Vec<Share> {
    let total = tally.total() as f64;
    let mut shares = Vec::new();
    let mut before = 0.0;
    for status in IN_BAR {
        let count = tally.of(status) as f64;
        shares.push(Share {
            status,
            x: Percent::of(before, total),
            width: Percent::of(count, total),
        });
        before += count;
    }
    shares
}

impl ProgressPlot {
    /// Until a task has ended there is no progress to draw.
    pub fn of(board: &TaskBoard, now: Timestamp) -> Option<Self> {
        let Progress { added, ended, done } = &board.progress;
        let mut to = ended.last()?.time.max(added.last()?.time);
        // While work goes on, a stretch without progress is worth seeing.
        if board.tally.claimed > 0 {
            to = to.max(now);
        }
        let axis = Axis {
            from: added.first()?.time,
            to,
        };
        if axis.from >= axis.to {
            return None;
        }
        let mut areas = Vec::new();
        for (status, milestones) in [
            (Status::Open, added),
            (Status::Failed, ended),
            (Status::Done, done),
        ] {
            let points = steps(milestones, &axis, board.tally.total());
            areas.push(Area { status, points });
        }
        Some(Self { axis, areas })
    }
}

/// The corners of the area below a line that steps up at each milestone.
fn steps(milestones: &[Milestone], axis: &Axis, total: u64) -> String {
    let mut points = String::new();
    let mut y = 100.0;
    for milestone in milestones {
        let x = axis.position(milestone.time).number();
        points += &format!("{x:.1},{y:.1} ");
        y = Percent::of(milestone.count as f64, total as f64)
            .rest()
            .number();
        points += &format!("{x:.1},{y:.1} ");
    }
    points + &format!("100,{y:.1} 100,100")
}

/// How long it is from one time to a later one, for the templates.
pub fn span(from: &Timestamp, to: &Timestamp) -> String {
    rough(to.seconds_since(*from).max(0))
}

pub fn list(request: &PageRequest<'_>) -> PageResult {
    let status = request.chosen("status")?.unwrap_or(Status::Open);
    let name = request.get("name");
    let mut problems = Problems::default();
    let skipped = request.skipped(ROWS)?;
    let wanted = skipped..skipped + ROWS + 1;
    let listed = task_board::list(&request.context, name, status, wanted, &mut problems)?;
    let page = request.paged_from_here(listed.cards, ROWS)?;
    request.render(&TasksPage {
        request,
        name,
        problems,
        status,
        tally: listed.tally,
        cards: page.items,
        pager: page.pager,
    })
}
