// Runs plain, delayed, retried and dependent jobs through BullMQ on the given port, and prints what happened.
const { FlowProducer, Queue, QueueEvents, Worker } = require('bullmq');

async function main() {
  const options = { connection: { host: '127.0.0.1', port: Number(process.argv[2]) } };
  const queue = new Queue('mail', options);
  const events = new QueueEvents('mail', { ...options, lastEventId: '0' });
  const flows = new FlowProducer(options);
  await events.waitUntilReady();
  const worker = new Worker('mail', async (job) => {
    if (job.name === 'flaky' && job.attemptsMade < 2) throw new Error('not yet');
    if (job.name === 'parent') return Object.values(await job.getChildrenValues()).sort().join('+');
    return `${job.data.text}/${job.attemptsMade}`;
  }, options);

  const jobs = [
    await queue.add('plain', { text: '朱砂' }, { priority: 2 }),
    await queue.add('late', { text: 'late' }, { delay: 200 }),
    await queue.add('flaky', { text: 'flaky' }, { attempts: 3, backoff: 20 }),
  ];
  const children = ['a', 'b'].map((text) => ({ name: 'child', queueName: 'mail', data: { text } }));
  jobs.push((await flows.add({ name: 'parent', queueName: 'mail', children })).job);
  for (const job of jobs) console.log(await job.waitUntilFinished(events, 60_000));
  console.log(JSON.stringify(await queue.getJobCounts('completed', 'failed')));

  await Promise.all([worker, flows, events, queue].map((part) => part.close()));
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
