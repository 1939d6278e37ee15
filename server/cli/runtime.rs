//! The async runtime of the subcommands that use the network.

use tokio::runtime::Builder;
use tokio::task::LocalSet;

use crate::failure::Failure;

/// Runs `work` and its local tasks on this thread, and the network on another, which a stalled terminal can't hold up.
pub(crate) fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("phalanx-net").enable_all().build();
    let runtime = runtime.map_err(|error| Failure::could_not_run(format!("cannot start the network: {error}")))?;
    LocalSet::new().block_on(&runtime, work)
}
