//! `spanloom export`.

use api::{
    export::{ChromeJsonRequest, ExportError, ExportRequest, StackFormat},
    trace::Interval,
};

use crate::{
    Failure, Status,
    args::{ExportArgs, ExportFormat, Selection},
    open::{explain, open},
    system::System,
};

/// A flag that the format would ignore.
fn unused_flag(
    ExportArgs { to, name, selection: Selection { metric, filter, range }, .. }: &ExportArgs,
) -> Option<&str> {
    let is_parquet = *to == ExportFormat::Parquet;
    let flags = [
        ("--name", name.is_some() && !is_parquet),
        ("--metric", metric.is_some() && (is_parquet || *to == ExportFormat::Json)),
        ("--filter", filter.is_some() && is_parquet),
        ("--range", range.is_some() && is_parquet),
    ];
    flags.into_iter().find(|&(_, is_unused)| is_unused).map(|(flag, _)| flag)
}

pub async fn run(system: &impl System, args: ExportArgs) -> Result<Status, Failure> {
    if let Some(flag) = unused_flag(&args) {
        return Err(Failure::usage(format!("{flag} does not apply to this format.")));
    }
    let (path, is_folder) = (args.output.as_deref().filter(|&path| path != "-"), args.to == ExportFormat::Parquet);
    if is_folder && path.is_none() {
        return Err(Failure::usage("Parquet is several files, so -o must name a folder."));
    }
    let mut output = system.output(path, is_folder, args.force)?;
    let trace = open(system, &args.files, &[]).await?;
    let (summary, query) = (&trace.info.summary, trace.query(args.selection, true)?);
    let stacks = |format| ExportRequest::stacks(format, query.scope.clone(), &query.metrics[0], summary);
    let request = match args.to {
        ExportFormat::Json if !summary.has_timeline => {
            return Err("This profile has no times, which Trace Event JSON needs. Export it to pprof or folded.".into());
        }
        ExportFormat::Json => ExportRequest::TraceEvents(ChromeJsonRequest {
            range: query.scope.range.unwrap_or(Interval { start: 0, end: summary.duration }),
            tracks: trace.info.tracks().map(|track| track.id).collect(),
            scope: query.scope.clone(),
        }),
        ExportFormat::Pprof => stacks(StackFormat::Pprof),
        ExportFormat::Folded => stacks(StackFormat::Folded),
        ExportFormat::Parquet => ExportRequest::Parquet(args.name),
    };
    system.export(&trace.context, &request, &mut *output).await.map_err(|error| match error {
        ExportError::Refused(error) => explain(error),
        error => error.into(),
    })?;
    system.commit_output()?;
    Ok(Status::Success)
}
