//! How skirmish looks and is played in the browser. It follows from the rules, so it serves any rules file.

use phalanx_kit::{Control, Icon, Legend, Subject, Target};
use phalanx_maps::Map;
use phalanx_math::Fx;
use serde_json::{Value, json};

use crate::rules::DEPOSIT;
use crate::{DefeatCondition, KindRules, Rules, Stance, UnitStatus};

pub(crate) fn of(rules: &Rules, map: &Map) -> Legend {
    let mut legend = Legend::default();
    legend.emblems = rules.kinds.iter().map(|kind| (kind.name.clone(), icon(kind, rules))).collect();
    legend.emblems.insert(DEPOSIT.to_owned(), Icon::Gold);
    legend.formations = rules.formations.iter().map(|(name, _)| name.clone()).collect();
    let objective =
        if rules.defeat == DefeatCondition::NoBuildings { "the enemy's buildings" } else { "all that the enemy has" };
    legend.advice = format!("Gather gold with your workers, build a base, train an army, and destroy {objective}.");
    legend.workers = names(rules, KindRules::is_worker);
    legend.army = names(rules, |kind| !kind.is_building() && !kind.is_worker() && kind.weapon.is_some());
    legend.difficulties = DIFFICULTIES.map(|(strategy, label)| (strategy.to_owned(), label.to_owned())).into();
    let suppliers = rules.kinds.iter().filter(|kind| kind.is_building() && kind.supplies > 0);
    if let Some(cheapest) = suppliers.min_by_key(|kind| kind.cost) {
        legend.cap_hints.insert("supply".to_owned(), format!("Build another {}.", cheapest.name));
    }
    legend.controls = unit_controls(rules, !map.waypoints().is_empty());
    legend.controls.extend(building_controls(rules));
    let mut kinds: Vec<&KindRules> = rules.kinds.iter().collect();
    kinds.sort_by_key(|kind| kind.cost);
    legend.controls.extend(kinds.into_iter().map(|kind| purchase_control(kind, rules)));
    // With no kinds, a control would be for all.
    legend.controls.retain(|control| !control.kinds.is_empty());
    legend.controls.extend(gate_controls());
    legend
}

/// The bots in the order of their strength on the ladder. The three in the middle beat each other in a circle.
const DIFFICULTIES: [(&str, &str); 5] = [
    ("monkey", "Easy: gives orders at random"),
    ("turtle", "Medium: defends, and attacks late"),
    ("economic", "Medium: expands first"),
    ("rusher", "Medium: attacks early"),
    ("hard", "Hard: scouts, counters and retreats"),
];

fn icon(kind: &KindRules, rules: &Rules) -> Icon {
    let splashes = |kind: &KindRules| kind.weapon.is_some_and(|weapon| weapon.splash > Fx::ZERO);
    let makes_siege_units = rules.kinds.iter().any(|other| splashes(other) && kind.makes.contains(&other.name));
    match (kind.body, kind.weapon) {
        (None, _) if kind.depot => Icon::Keep,
        (None, Some(_)) => Icon::Tower,
        (None, None) if makes_siege_units => Icon::Cog,
        (None, None) if !kind.makes.is_empty() => Icon::Swords,
        (None, None) => Icon::House,
        _ if kind.flies() => Icon::Wings,
        _ if kind.carries > 0 => Icon::Pick,
        _ if splashes(kind) => Icon::Catapult,
        (_, Some(weapon)) if weapon.range > Fx::from_int(2) => Icon::Bow,
        (Some(body), Some(_)) if body.radius() > Fx::HALF => Icon::Shield,
        (_, Some(_)) => Icon::Sword,
        (_, None) => Icon::Star,
    }
}

fn names(rules: &Rules, is_able: impl Fn(&KindRules) -> bool) -> Vec<String> {
    rules.kinds.iter().filter(|kind| is_able(kind)).map(|kind| kind.name.clone()).collect()
}

fn control(label: &str, key: char, target: Target, order: Value, kinds: &[String], hint: &str) -> Control {
    let mut control = Control::new(label, target, order).with_key(key);
    control.kinds = kinds.to_vec();
    control.hint = hint.to_owned();
    control
}

fn unit_controls(rules: &Rules, has_waypoints: bool) -> Vec<Control> {
    let movers = names(rules, |kind| !kind.is_building());
    let fighters = names(rules, |kind| !kind.is_building() && kind.weapon.is_some());
    let gatherers = names(rules, |kind| kind.carries > 0);
    let builders = names(rules, |kind| !kind.is_building() && !kind.makes.is_empty());

    let target_order = |verb| json!({"do": verb, "units": "$units", "target": "$target", "queued": "$queued"});
    let halt = |label, key, verb, doing: UnitStatus, hint| {
        let order = json!({"do": verb, "units": "$units"});
        control(label, key, Target::Nothing, order, &movers, hint)
            .setting("waypoints", json!([]))
            .setting("doing", json!(doing))
    };
    let move_order = |verb| {
        json!({
            "do": verb, "units": "$units", "to": "$point",
            "formation": "$formation", "facing": "$facing", "queued": "$queued",
        })
    };
    let armed = names(rules, |kind| kind.weapon.is_some());
    let stance = |label, key, stance: Stance, hint| {
        let order = json!({"do": "stance", "units": "$units", "stance": stance});
        let mut control = control(label, key, Target::Nothing, order, &armed, hint).setting("stance", json!(stance));
        control.menu = Some("Stance".to_owned());
        control
    };
    let attack = "Attack an enemy, or go to a place and fight on the way.";
    let go = "Go to a place, or follow a friend.";
    let gather = "Carry gold home from a deposit.";
    let gather_at = json!({"do": "gather_at", "units": "$units", "at": "$point", "queued": "$queued"});
    let mut convoy = move_order("attack_move");
    convoy["by_waypoints"] = json!(true);
    let waypoint_movers = if has_waypoints { &movers[..] } else { &[] };
    vec![
        control("Attack", 'A', Target::Enemy, target_order("attack"), &fighters, attack).by_default(),
        control("Attack", 'A', Target::HiddenEnemy, move_order("attack_move"), &fighters, attack).by_default(),
        control("Attack", 'A', Target::Ground, move_order("attack_move"), &movers, attack),
        control("Gather", 'G', Target::Neutral, target_order("gather"), &gatherers, gather).by_default(),
        control("Gather", 'G', Target::HiddenDeposit, gather_at, &gatherers, gather).by_default(),
        control("Assist", 'T', Target::Site, target_order("assist"), &builders, "Help to build a site.").by_default(),
        control("Move", 'M', Target::Friend, target_order("follow"), &movers, go),
        control("Move", 'M', Target::Ground, move_order("move"), &movers, go).by_default(),
        halt("Stop", 'S', "stop", UnitStatus::Idle, "Drop all orders."),
        halt("Hold", 'H', "hold", UnitStatus::Holding, "Stay put, and strike only what is in range."),
        control(
            "Patrol",
            'P',
            Target::Ground,
            move_order("patrol"),
            &movers,
            "Go back and forth, and fight on the way.",
        ),
        control(
            "Convoy",
            'V',
            Target::Ground,
            convoy,
            waypoint_movers,
            "Go by the map's waypoints, and fight on the way.",
        ),
        stance("Aggressive", 'A', Stance::Aggressive, "Go for every enemy in sight, and then return."),
        stance("Defensive", 'D', Stance::Defensive, "Strike what is in range, and go only for attackers."),
        stance("Hold fire", 'F', Stance::HoldFire, "Strike only on an order to attack."),
    ]
}

fn building_controls(rules: &Rules) -> [Control; 3] {
    let factories = names(rules, |kind| kind.is_building() && !kind.makes.is_empty());
    let buildings = names(rules, KindRules::is_building);
    let rally = json!({"do": "rally", "building": "$each", "to": "$point"});
    let dequeue = json!({"do": "dequeue", "building": "$one", "kind": "$kind", "slot": "$slot"});
    let cancel = json!({"do": "cancel", "building": "$one"});
    [
        control("Rally", 'Y', Target::Ground, rally, &factories, "Send new units to a place or a deposit.")
            .with_subject(Subject::Finished)
            .setting("rally", json!("$point"))
            .by_default(),
        control("Cancel", 'X', Target::QueueEntry, dequeue, &factories, "Take back the last unit on order.")
            .with_subject(Subject::Finished),
        control("Cancel", 'X', Target::Nothing, cancel, &buildings, "Take back the site that is least built.")
            .with_subject(Subject::Sites)
            .setting("cancelled", json!(true)),
    ]
}

fn gate_controls() -> [Control; 2] {
    let gate = |label, key, open: bool, hint| {
        let order = json!({"do": "gate", "link": "$link", "open": open});
        control(label, key, Target::Nothing, order, &[], hint).with_subject(Subject::Link).setting("open", json!(open))
    };
    [gate("Open", 'O', true, "Let your team through."), gate("Close", 'C', false, "Let nobody through.")]
}

/// Returns the control that builds or trains a kind.
fn purchase_control(kind: &KindRules, rules: &Rules) -> Control {
    let name = &kind.name;
    let mut control = if kind.is_building() {
        let order = json!({"do": "build", "units": "$units", "kind": name, "at": "$point", "queued": "$queued"});
        Control::new(name, Target::Plot { side: kind.size }, order)
    } else {
        Control::new(name, Target::Nothing, json!({"do": "train", "building": "$one", "kind": name}))
            .with_subject(Subject::Finished)
    };
    control.kinds = names(rules, |maker| maker.makes.contains(name));
    control.menu = kind.is_building().then(|| "Build".to_owned());
    control.price.insert("gold".to_owned(), kind.cost);
    if kind.supply > 0 && !kind.is_building() {
        control.takes.insert("supply".to_owned(), kind.supply);
    }
    control.needs.clone_from(&kind.needs);
    control.shows = Some(name.clone());
    control.hint = hint(kind);
    control
}

fn hint(kind: &KindRules) -> String {
    let list = |what: &str, names: &[String]| (!names.is_empty()).then(|| format!("{what} {}.", names.join(", ")));
    let sentences = [
        Some(format!("{} health, ready in {} s.", kind.health, kind.seconds.ceil())),
        kind.weapon.map(|weapon| format!("{} damage a blow.", weapon.damage)),
        (kind.supply > 0).then(|| format!("Takes {} supply.", kind.supply)),
        (kind.supplies > 0).then(|| format!("Gives {} supply.", kind.supplies)),
        kind.depot.then(|| "Takes in gold.".to_owned()),
        list("Trains", &kind.makes).filter(|_| kind.is_building()),
        list("Needs", &kind.needs),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}
