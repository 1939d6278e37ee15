//! How skirmish looks and is played in the browser. It follows from the rules, so it serves any rules file.

use phalanx_kit::{Control, Icon, Legend, Target};
use phalanx_math::Fx;
use serde_json::{Value, json};

use crate::rules::DEPOSIT;
use crate::{DefeatCondition, KindRules, Rules, Stance};

pub(crate) fn of(rules: &Rules, has_waypoints: bool) -> Legend {
    let mut legend = Legend::default();
    legend.emblems = rules.kinds.iter().map(|kind| (kind.name.clone(), icon(kind, rules))).collect();
    legend.emblems.insert(DEPOSIT.to_owned(), Icon::Gold);
    legend.formations = rules.formations.iter().map(|(name, _)| name.clone()).collect();
    let objective =
        if rules.defeat == DefeatCondition::NoBuildings { "the enemy's buildings" } else { "all that the enemy has" };
    legend.advice = format!("Gather gold with your workers, build a base, train an army, and destroy {objective}.");
    legend.controls = order_controls(rules, has_waypoints);
    let mut kinds: Vec<&KindRules> = rules.kinds.iter().collect();
    kinds.sort_by_key(|kind| kind.cost);
    legend.controls.extend(kinds.into_iter().map(|kind| purchase_control(kind, rules)));
    // With no kinds, a control would be for all.
    legend.controls.retain(|control| !control.kinds.is_empty());
    legend
}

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

fn order_controls(rules: &Rules, has_waypoints: bool) -> Vec<Control> {
    let movers = names(rules, |kind| !kind.is_building());
    let fighters = names(rules, |kind| !kind.is_building() && kind.weapon.is_some());
    let gatherers = names(rules, |kind| kind.carries > 0);
    let builders = names(rules, |kind| !kind.is_building() && !kind.makes.is_empty());
    let factories = names(rules, |kind| kind.is_building() && !kind.makes.is_empty());
    let buildings = names(rules, KindRules::is_building);

    let target_order = |verb| json!({"do": verb, "units": "$units", "target": "$target", "queued": "$queued"});
    let halt = |verb| json!({"do": verb, "units": "$units"});
    let move_order = |verb| {
        json!({
            "do": verb, "units": "$units", "to": "$point",
            "formation": "$formation", "facing": "$facing", "queued": "$queued",
        })
    };
    let control = |label, key, target, order: Value, kinds: &[String], hint: &str| {
        let mut control = Control::new(label, target, order).with_key(key);
        control.kinds = kinds.to_vec();
        control.hint = hint.to_owned();
        control
    };
    let armed = names(rules, |kind| kind.weapon.is_some());
    let stance = |label, key, stance: Stance, hint| {
        let order = json!({"do": "stance", "units": "$units", "stance": stance});
        let mut control = control(label, key, Target::Nothing, order, &armed, hint);
        control.menu = Some("Stance".to_owned());
        control
    };
    let attack = "Attack an enemy, or go to a place and fight on the way.";
    let go = "Go to a place, or follow a friend.";
    let rally = json!({"do": "rally", "building": "$each", "to": "$point"});
    let cancel = json!({"do": "cancel", "building": "$each"});
    let mut convoy = move_order("attack_move");
    convoy["by_waypoints"] = json!(true);
    let waypoint_movers = if has_waypoints { &movers[..] } else { &[] };
    vec![
        control("Attack", 'A', Target::Enemy, target_order("attack"), &fighters, attack).by_default(),
        control("Attack", 'A', Target::Ground, move_order("attack_move"), &movers, attack),
        control("Gather", 'G', Target::Neutral, target_order("gather"), &gatherers, "Carry gold home from a deposit.")
            .by_default(),
        control("Assist", 'T', Target::Site, target_order("assist"), &builders, "Help to build a site.").by_default(),
        control("Move", 'M', Target::Friend, target_order("follow"), &movers, go),
        control("Move", 'M', Target::Ground, move_order("move"), &movers, go).by_default(),
        control("Stop", 'S', Target::Nothing, halt("stop"), &movers, "Drop all orders."),
        control("Hold", 'H', Target::Nothing, halt("hold"), &movers, "Stay put, and strike only what is in range."),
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
        control("Rally", 'Y', Target::Ground, rally, &factories, "Send new units to a place or a deposit.")
            .by_default(),
        control("Cancel", 'X', Target::Nothing, cancel, &buildings, "Take back a site, or the last unit on order."),
    ]
}

/// Returns the control that builds or trains a kind.
fn purchase_control(kind: &KindRules, rules: &Rules) -> Control {
    let name = &kind.name;
    let mut control = if kind.is_building() {
        let order = json!({"do": "build", "units": "$units", "kind": name, "at": "$point", "queued": "$queued"});
        Control::new(name, Target::Plot { side: kind.size }, order)
    } else {
        Control::new(name, Target::Nothing, json!({"do": "train", "building": "$one", "kind": name}))
    };
    control.kinds = names(rules, |maker| maker.makes.contains(name));
    control.menu = kind.is_building().then(|| "Build".to_owned());
    control.price.insert("gold".to_owned(), kind.cost);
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
