//! The addresses that may not connect.

use std::net::IpAddr;

use axum::extract::State;
use serde_json::{Value, json};

use super::{Body, Named, Reason, Service};
use crate::problem::{Answer, Problem, ok};

pub(super) async fn list(State(shared): Service) -> Answer {
    let bans = shared.admin_handle.bans().into_iter();
    let bans: Value = bans.map(|(origin, reason)| json!({"address": origin.to_string(), "reason": reason})).collect();
    ok(&json!({"bans": bans}))
}

pub(super) async fn add(State(shared): Service, Named(address): Named<IpAddr>, Body(why): Body<Reason>) -> Answer {
    let origin = shared.admin_handle.ban(address, &why.reason).await?;
    ok(&json!({"address": origin.to_string()}))
}

pub(super) async fn remove(State(shared): Service, Named(address): Named<IpAddr>) -> Answer {
    match shared.admin_handle.unban(address).await? {
        true => ok(&json!({"address": address.to_string()})),
        false => Err(Problem::missing(format!("{address} is not banned"))),
    }
}
