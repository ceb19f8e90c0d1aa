//! Containers that start from one image, and so have one clone's files under the same path.

use crate::support::clones::Hub;
use crate::support::sandbox::Sandbox;

/// Copies of a clone, each of which stands at the clone's own path while it runs.
struct Containers {
    machine: Sandbox,
}

impl Containers {
    /// The image is a clone in which `script` has run.
    fn from_image(hub: &Hub, script: &str) -> Self {
        let [machine] = hub.clones();
        machine.script(script);
        machine.script("mkdir ../a ../b; cp -a .git .ctxlog ../a; cp -a .git .ctxlog ../b");
        machine.script("rm -rf .git .ctxlog");
        Self { machine }
    }

    #[track_caller]
    fn run(&self, name: &str, script: &str) -> String {
        let enter = format!("mv ../{name}/.git ../{name}/.ctxlog .");
        let leave = format!("mv .git .ctxlog ../{name}");
        self.machine.script(&format!("{enter}\n{script}\n{leave}"))
    }
}

fn titles_on(hub: &Hub) -> Vec<String> {
    let [observer] = hub.clones();
    observer.sync(&[]);
    let mut titles = observer.column(&["activity", "list"], "title");
    titles.sort();
    titles
}

#[test]
fn one_container_cannot_end_the_others_activity() {
    let hub = Hub::new();
    let containers = Containers::from_image(&hub, "$CTXLOG sync");
    containers.run("a", "$CTXLOG activity start First; $CTXLOG sync");
    containers.run(
        "b",
        "$CTXLOG sync; $CTXLOG activity start Second; $CTXLOG sync",
    );
    assert_eq!(titles_on(&hub), ["First", "Second"]);

    containers.run("b", "$CTXLOG activity done; $CTXLOG sync");
    containers.run("b", "$CTXLOG activity done || true; $CTXLOG sync");
    assert_eq!(titles_on(&hub), ["First"]);
    containers.run("a", "$CTXLOG sync; $CTXLOG activity done; $CTXLOG sync");
    assert!(titles_on(&hub).is_empty());
}

#[test]
fn an_activity_in_the_image_becomes_two() {
    let hub = Hub::new();
    let containers = Containers::from_image(&hub, "$CTXLOG activity start Image; $CTXLOG sync");
    containers.run("a", "$CTXLOG activity start First; $CTXLOG sync");
    containers.run("b", "$CTXLOG activity start Second; $CTXLOG sync");
    assert_eq!(titles_on(&hub), ["First", "Second"]);
    containers.run("b", "$CTXLOG activity done; $CTXLOG sync");
    assert_eq!(titles_on(&hub), ["First"]);
}

#[test]
fn a_copy_elsewhere_does_not_end_the_activity_that_came_with_it() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.script(
        "$CTXLOG activity start First; $CTXLOG sync
         cp -r . ../copy; cd ../copy; $CTXLOG activity done; $CTXLOG sync",
    );
    assert_eq!(titles_on(&hub), ["First"]);
}

#[test]
fn what_was_unsent_in_the_image_goes_once() {
    let hub = Hub::new();
    let containers = Containers::from_image(&hub, "$CTXLOG sync; $CTXLOG append -shard=s -msg=old");
    containers.run("a", "$CTXLOG append -shard=s -msg=a; $CTXLOG sync");
    containers.run("b", "$CTXLOG append -shard=s -msg=b; $CTXLOG sync");
    let [observer] = hub.clones();
    observer.sync(&[]);
    assert_eq!(observer.messages("s"), ["old", "a", "b"]);
}
