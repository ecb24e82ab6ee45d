// The calls that an idle sweep of Schedules cannot do without: node bare-sweep.cjs ADDRESS NAMESPACE ACCESS AT_ONCE, with ACCESS as JSON.
// It reads the intent and the ledger, describes every Schedule, and writes the status back. It decides nothing.
const assert = require('node:assert/strict');
const { request } = require('node:https');
const { json } = require('node:stream/consumers');
const { Connection } = require('../dist/temporal.chunk.cjs')['@temporalio/client']();

const [address, namespace, access, atOnce] = process.argv.slice(2);
const { server, ca, token } = JSON.parse(access);
const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };

async function configMap(role, body) {
  const url = `${server}/api/v1/namespaces/shop/configmaps/shop-temporal-${role}`;
  const response = await new Promise((resolve, reject) => {
    request(url, { method: body ? 'PUT' : 'GET', ca, headers }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
  assert.equal(response.statusCode, 200, url);
  return json(response);
}

async function sweep() {
  const [intent] = await Promise.all([configMap('intent'), configMap('ledger')]);
  const { schedules } = JSON.parse(intent.data['intent.json']);
  assert.equal(schedules.length, 500);
  const connection = Connection.lazy({ address });
  async function describeRest() {
    while (schedules.length > 0) {
      await connection.workflowService.describeSchedule({ namespace, scheduleId: schedules.pop().name });
    }
  }
  await Promise.all(Array.from({ length: Number(atOnce) }, describeRest));
  await connection.close();
  await configMap('status', await configMap('status'));
}

sweep();
